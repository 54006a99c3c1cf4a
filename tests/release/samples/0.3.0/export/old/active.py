def old(): return 0
