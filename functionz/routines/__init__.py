"""Work that is done with nobody waiting: routines, on a schedule or a folder, and the queue's workers.

`finding` claims what is due, `ticking` sees that it is worked, and `working` makes one run and its results.
"""
