"""tensorsift's embedded framework under test; see `tensorsift.engine`."""
