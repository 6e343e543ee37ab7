"""The one door into `paynme_env`'s private code, for its games and for the other packages.

Each module lists what it offers in `__all__`; docs/architecture.md says what each is for. Nothing
here is for users, and none of it is kept from one release to the next.
"""
