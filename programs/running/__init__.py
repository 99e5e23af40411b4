"""How the steps of one request are run: side by side, within a budget, and into a ledger."""
