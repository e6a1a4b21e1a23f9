"""Which sense each use has: by WordNet, by clusters, or by the user's own labels. And the sentences behind them."""
