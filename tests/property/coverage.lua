-- Fails unless the seeds from 1 to `last` call every operator and declare every type.
local census = require("census")

for seed = 1, nn.param("last", 1) do
  require("graphs").define(seed)
end

census.require_operators_except("load load_json values is_constant")
census.require_types("f64 f32 f16 bf16 i64 i32 i8 u8 bool")
