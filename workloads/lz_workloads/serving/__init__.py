"""The latest network for those who search: followed in the store, and served to other machines."""
