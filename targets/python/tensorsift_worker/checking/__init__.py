"""Serves `tensorsift.check`, in the process that calls it."""
