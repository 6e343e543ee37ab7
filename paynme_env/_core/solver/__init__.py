"""The meld solver's kernels. `paynme_env.melds` is their public face.

`meld_rules` has a round's wild cards and costs, and `candidates` lists a hand's possible melds.
`sweep` finds the cheapest packing if there are few candidates, and `search` otherwise. `layout`
turns that into real melds. Engines and agents ask through `costs`, and Python through `entries`.
"""
