"""Files that people wrote: lifts them into cases, or else compares their stages with eager."""
