numfuse_layer(ops USES core)

# Each after those that it includes.
set(scalar_headers
    pragmas types tiles machine half cast compare arithmetic division integer rounding
    polynomials functions complex_powers complex_angles random)
list(TRANSFORM scalar_headers REPLACE "(.+)" "scalar/\\1.h")
numfuse_embed(scalar_source.inc ${scalar_headers})
numfuse_embed(custom_source.inc scalar/custom.h)
