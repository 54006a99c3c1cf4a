"""Having a model write a function: the agent, and the pipeline for small models."""
