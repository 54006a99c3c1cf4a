"""What `export` and `add` of a folder are made of.

A function is a set of `facts`, and its `ledger` holds every value that they have had. The library and the
folder each have a ledger. Putting two together only ever adds entries, and `reconciling` says which version
is then in use. `taking` and `giving` plan the two commands.
"""
