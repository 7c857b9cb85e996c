"""Charts, tables and widgets that pages share."""
