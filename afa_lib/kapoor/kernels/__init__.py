"""The compiled parts: the search of Eqs. 1 and 2, and the fast twin of Eq. 6."""
