"""The analyses of Hendrickson, Perfors, Navarro and Ransom (2019)."""
