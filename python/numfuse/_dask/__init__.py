"""Our arrays as the chunks of Dask's. These modules are loaded when Dask is."""
