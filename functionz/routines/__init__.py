"""Work that is done with nobody waiting: the queue's workers."""
