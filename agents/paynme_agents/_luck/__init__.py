"""Control variates for the luck of each deal and each draw from the stock.

`features` describes a position with all its cards shown, `network` turns that into expected points,
and `meter` adds up what chance did to those points. A poor estimate of the points costs precision,
but can never cause bias.
"""
