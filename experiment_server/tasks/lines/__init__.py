"""The line task of Hendrickson, Perfors, Navarro and Ransom (2019)."""
