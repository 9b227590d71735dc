"""Built operator packages: their containers, layout, kernel objects and shipped sources."""
