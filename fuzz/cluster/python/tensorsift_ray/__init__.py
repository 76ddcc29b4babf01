"""Starts tensorsift on the nodes of a Ray cluster, and carries parcels between them."""
