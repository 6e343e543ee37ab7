"""Any game here as an OpenSpiel game. Only `game` imports OpenSpiel."""
