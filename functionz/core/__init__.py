"""The runtime that everything else stands on: terms, the context of a run, the gate, and their ports."""
