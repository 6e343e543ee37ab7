"""The meld solver's kernels. `paynme_env.melds` is their public face."""
