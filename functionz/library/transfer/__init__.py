"""Moving functions into and out of a library: source files, exported folders and BabyAGI databases."""
