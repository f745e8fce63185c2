-- The random kernels of one seed. To look into a failure:
--   nncc inspect tests/property/random.lua -D seed=SEED --kernel KERNEL
require("graphs").define(nn.param("seed", 1))
