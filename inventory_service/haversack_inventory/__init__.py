"""The inventory service. Python checks and carries requests; every rule is in lua/."""
