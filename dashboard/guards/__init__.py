"""Who gets in, what each may do, and what becomes of a request that is refused or sent twice."""
