"""An exchange between two owners on Redis Cluster, where no script can hold both.

    peek       at the counterparty   reads what the transaction takes            attempts.py
    prepare    at the actor          runs it, stores its writes, locks the actor
    decide     at the counterparty   applies the half once, stores the verdict   completer.py
    finish     at the actor          commits or discards the writes, unlocks
    forget     at the counterparty   lets the verdict expire

Each step is a file in lua/functions. Whoever finds an owner locked takes the last three, so a crashed
process blocks nobody, and sweeper.py finds the locks and verdicts that nobody meets.
"""
