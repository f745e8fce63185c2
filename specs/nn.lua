---@meta
-- Completion and type checks for specs, in editors that use the Lua language server. Put this
-- file's folder in `workspace.library`. nncc never loads it; docs/language.md is the manual.

---@class nn
nn = {}

---Every function of `nn` is also a method: `x:relu()` is `nn.relu(x)`.
---@class nn.Tensor: nn
---@operator add(nn.Operand): nn.Tensor
---@operator sub(nn.Operand): nn.Tensor
---@operator mul(nn.Operand): nn.Tensor
---@operator div(nn.Operand): nn.Tensor
---@operator idiv(nn.Operand): nn.Tensor
---@operator mod(nn.Operand): nn.Tensor
---@operator pow(nn.Operand): nn.Tensor
---@operator band(nn.Tensor): nn.Tensor
---@operator bor(nn.Tensor): nn.Tensor
---@operator bxor(nn.Tensor): nn.Tensor
---@operator unm: nn.Tensor
---@operator bnot: nn.Tensor

---@alias nn.Operand nn.Tensor|number
---@alias nn.Dtype "f64"|"f32"|"f16"|"bf16"|"i64"|"i32"|"i8"|"u8"|"bool"
---@alias nn.Shape number[]
---@alias nn.NamedShape (number|string)[]
---@alias nn.Axes integer|integer[]
---@alias nn.PerAxis number|number[]
---@alias nn.Padding number|"valid"|"same"|(number|number[])[]
---@alias nn.Layout "row_major"|"ncw"|"nchw"|"ncdhw"|"channels_last"|"nwc"|"nhwc"|"ndhwc"
---@alias nn.Reduction "sum"|"prod"|"min"|"max"|"amax"|"mean"|"norm1"|"norm2"|"prod_nonzero"

---@alias nn.Activation
---| "abs"|"neg"|"reciprocal"|"sqrt"|"exp"|"log"|"erf"|"ceil"|"floor"|"round"|"sin"|"cos"|"tan"
---| "asin"|"acos"|"atan"|"sinh"|"cosh"|"tanh"|"pow"|"relu"|"thresholded_relu"|"clip"|"elu"|"celu"
---| "gelu"|"sigmoid"|"softplus"|"softsign"|"swish"|"mish"|"hard_sigmoid"|"hard_swish"
---| "asinh"|"acosh"|"atanh"|"affine"|"scaled_tanh"

---@class nn.LayerOptions
---@field name? string For `nncc inspect` and `--set`; unique in the kernel.
---@field is_inference_output? boolean Also makes the result an output, under `name`.

-- Declarations

---@class nn.Memory
---@field layout? nn.Layout Dense and row-major by default.
---@field strides? number[] In elements.

---A value that `-D name=value` sets, read as the type of `default`. Required if that is nil.
---@param name string
---@param default? number|string|boolean|table
---@return any
function nn.param(name, default) end

---Defines one C function. `body` declares its arguments.
---@param name string
---@param body function
function nn.kernel(name, body) end

---A tensor that each call is given.
---@param name string
---@param dtype nn.Dtype
---@param shape nn.NamedShape
---@param options? nn.Memory
---@return nn.Tensor
function nn.input(name, dtype, shape, options) end

---A tensor that is given once, to the kernel's `_pack` function.
---@param name string
---@param dtype nn.Dtype
---@param shape nn.NamedShape
---@param options? nn.Memory
---@return nn.Tensor
function nn.weight(name, dtype, shape, options) end

---A tensor that each call is given, and that `nn.update` can write.
---@param name string
---@param dtype nn.Dtype
---@param shape nn.NamedShape
---@param options? nn.Memory
---@return nn.Tensor
function nn.inout(name, dtype, shape, options) end

---A number that each call is given. It takes the type of the tensor that it meets.
---@param name string
---@param dtype "f32"|"f64"|"i32"|"i64"
---@return nn.Tensor
function nn.scalar(name, dtype) end

---A tensor that is built into the library, from a flat row-major list.
---@param dtype nn.Dtype
---@param shape nn.Shape
---@param values (number|boolean)[]
---@return nn.Tensor
function nn.constant(dtype, shape, values) end

---The tensors of a safetensors file as constants, by name. `path` is relative to the spec.
---@param path string
---@return table<string, nn.Tensor>
function nn.load(path) end

---What a JSON file holds, as Lua values. `path` is relative to the spec.
---@param path string
---@return any
function nn.load_json(path) end

---Makes each call write `value`.
---@param name string
---@param value nn.Operand
---@param options? nn.Memory
function nn.output(name, value, options) end

---Makes each call write `value` over an inout. Reads still see the old value.
---@param inout nn.Tensor
---@param value nn.Operand
function nn.update(inout, value) end

---The size along an axis, which counts from 0, or from the end if negative.
---@param x nn.Tensor
---@param axis integer
---@return integer
function nn.dim(x, axis) end

---The number of axes.
---@param x nn.Tensor
---@return integer
function nn.rank(x) end

---The type of the elements.
---@param x nn.Tensor
---@return nn.Dtype
function nn.dtype(x) end

---The sizes, as a new list.
---@param x nn.Tensor
---@return integer[]
function nn.shape(x) end

---Whether a tensor depends on constants alone, so that it has `values`.
---@param x nn.Tensor
---@return boolean
function nn.is_constant(x) end

---The elements of a tensor that depends on constants alone, as a new row-major list.
---@param x nn.Tensor
---@return any[]
function nn.values(x) end

-- Pointwise operators, which broadcast as in NumPy

---`a + b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.add(a, b, options) end

---`a - b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.sub(a, b, options) end

---`a * b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.mul(a, b, options) end

---`a / b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.div(a, b, options) end

---`a // b`: the quotient, rounded down.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.floor_div(a, b, options) end

---`a % b`: what `floor_div` leaves over, which has the sign of `b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.mod(a, b, options) end

---The quotient, rounded toward zero.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.trunc_div(a, b, options) end

---What `trunc_div` leaves over, which has the sign of `a`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.fmod(a, b, options) end

---The bits that are set in both integers.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.bitwise_and(a, b, options) end

---The bits that are set in either integer.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.bitwise_or(a, b, options) end

---The bits in which the integers differ.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.bitwise_xor(a, b, options) end

---An integer with every bit inverted.
---@param a nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.bitwise_not(a, options) end

---The integer `a`, shifted left by `b` bits.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.shift_left(a, b, options) end

---The integer `a`, shifted right by `b` bits. It keeps its sign.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.shift_right(a, b, options) end

---`a ^ b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.power(a, b, options) end

---The smaller of the two, or NaN if either is.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.minimum(a, b, options) end

---The larger of the two, or NaN if either is.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.maximum(a, b, options) end

---Whether `a < b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.lt(a, b, options) end

---Whether `a <= b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.le(a, b, options) end

---Whether `a > b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.gt(a, b, options) end

---Whether `a >= b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.ge(a, b, options) end

---Whether `a == b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.eq(a, b, options) end

---Whether `a ~= b`.
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.ne(a, b, options) end

---`a & b`, of bool tensors.
---@param a nn.Tensor
---@param b nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.logical_and(a, b, options) end

---`a | b`, of bool tensors.
---@param a nn.Tensor
---@param b nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.logical_or(a, b, options) end

---`a ~ b`, of bool tensors.
---@param a nn.Tensor
---@param b nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.logical_xor(a, b, options) end

---`~a`, of a bool tensor.
---@param a nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.logical_not(a, options) end

---`a` where `condition` holds, and `b` elsewhere.
---@param condition nn.Tensor
---@param a nn.Operand
---@param b nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.where(condition, a, b, options) end

---`alpha * result + beta * prior`, ignoring `prior` where `beta` is 0.
---@param result nn.Operand
---@param prior nn.Operand
---@param alpha nn.Operand
---@param beta nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.blend(result, prior, alpha, beta, options) end

---Converts. Floats round to nearest even, or truncate and saturate to integers; integers wrap.
---@param x nn.Operand
---@param dtype nn.Dtype
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.cast(x, dtype, options) end

---A tensor with `value` everywhere.
---@param dtype nn.Dtype
---@param shape nn.Shape
---@param value nn.Operand|boolean
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.fill(dtype, shape, value, options) end

---The vector 0, 1, 2...
---@param dtype nn.Dtype
---@param count number
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.iota(dtype, count, options) end

-- Activations

---@class nn.AlphaOptions: nn.LayerOptions
---@field alpha? number

---@class nn.PowOptions: nn.LayerOptions
---@field exponent? number Required by `pow`.

---@class nn.ReluOptions: nn.AlphaOptions
---@field upper_bound? number Overrides `alpha`.

---@class nn.ClipOptions: nn.LayerOptions
---@field min? number
---@field max? number

---@class nn.GeluOptions: nn.LayerOptions
---@field approximate? false|"false"|"none"|"tanh"

---@class nn.HardSigmoidOptions: nn.AlphaOptions
---@field beta? number 0.5 by default.

---@class nn.AlphaBetaOptions: nn.AlphaOptions
---@field beta? number

---@class nn.ActivationOptions: nn.PowOptions, nn.ReluOptions, nn.ClipOptions, nn.GeluOptions
---@field beta? number

---The magnitude.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.abs(x, options) end

---`-x`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.neg(x, options) end

---`1 / x`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.reciprocal(x, options) end

---The square root.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.sqrt(x, options) end

---`e ^ x`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.exp(x, options) end

---The natural logarithm.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.log(x, options) end

---The error function.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.erf(x, options) end

---Rounds up.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.ceil(x, options) end

---Rounds down.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.floor(x, options) end

---Rounds to the nearest whole number, and halves to the even one.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.round(x, options) end

---The sine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.sin(x, options) end

---The cosine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.cos(x, options) end

---The tangent.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.tan(x, options) end

---The inverse sine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.asin(x, options) end

---The inverse cosine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.acos(x, options) end

---The inverse tangent.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.atan(x, options) end

---The hyperbolic sine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.sinh(x, options) end

---The hyperbolic cosine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.cosh(x, options) end

---The hyperbolic tangent.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.tanh(x, options) end

---The inverse hyperbolic sine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.asinh(x, options) end

---The inverse hyperbolic cosine.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.acosh(x, options) end

---The inverse hyperbolic tangent.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.atanh(x, options) end

---`alpha x + beta`, with 1 and 0 by default.
---@param x nn.Operand
---@param options? nn.AlphaBetaOptions
---@return nn.Tensor
function nn.affine(x, options) end

---`alpha tanh(beta x)`. Both are 1 by default.
---@param x nn.Operand
---@param options? nn.AlphaBetaOptions
---@return nn.Tensor
function nn.scaled_tanh(x, options) end

---`x ^ exponent`.
---@param x nn.Operand
---@param options nn.PowOptions
---@return nn.Tensor
function nn.pow(x, options) end

---`max(x, 0)`, leaky with `alpha`, or capped with `upper_bound`.
---@param x nn.Operand
---@param options? nn.ReluOptions
---@return nn.Tensor
function nn.relu(x, options) end

---`x` above `alpha` (1), and otherwise 0.
---@param x nn.Operand
---@param options? nn.AlphaOptions
---@return nn.Tensor
function nn.thresholded_relu(x, options) end

---`min(max(x, min), max)`.
---@param x nn.Operand
---@param options? nn.ClipOptions
---@return nn.Tensor
function nn.clip(x, options) end

---`alpha (e^x - 1)` below 0, and otherwise `x`. `alpha` is 1 by default.
---@param x nn.Operand
---@param options? nn.AlphaOptions
---@return nn.Tensor
function nn.elu(x, options) end

---`alpha (e^(x / alpha) - 1)` below 0, and otherwise `x`. `alpha` is 1 by default.
---@param x nn.Operand
---@param options? nn.AlphaOptions
---@return nn.Tensor
function nn.celu(x, options) end

---`x (1 + erf(x / sqrt 2)) / 2`.
---@param x nn.Operand
---@param options? nn.GeluOptions
---@return nn.Tensor
function nn.gelu(x, options) end

---`1 / (1 + e^-x)`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.sigmoid(x, options) end

---`log(1 + e^x)`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.softplus(x, options) end

---`x / (1 + |x|)`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.softsign(x, options) end

---`x sigmoid(alpha x)`. `alpha` is 1 by default.
---@param x nn.Operand
---@param options? nn.AlphaOptions
---@return nn.Tensor
function nn.swish(x, options) end

---`x tanh(softplus(x))`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.mish(x, options) end

---`clip(alpha x + beta, 0, 1)`. `alpha` is 0.2 by default.
---@param x nn.Operand
---@param options? nn.HardSigmoidOptions
---@return nn.Tensor
function nn.hard_sigmoid(x, options) end

---`x clip(x / 6 + 0.5, 0, 1)`.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.hard_swish(x, options) end

---An activation by its name, with its own options.
---@param x nn.Operand
---@param activation nn.Activation
---@param options? nn.ActivationOptions
---@return nn.Tensor
function nn.activation(x, activation, options) end

---The gradient of an activation's operand, given that of its result.
---@param x nn.Tensor
---@param dy nn.Operand
---@param activation nn.Activation
---@param options? nn.ActivationOptions
---@return nn.Tensor
function nn.activation_backward(x, dy, activation, options) end

---`dy` where `x > 0`, and 0 elsewhere.
---@param x nn.Tensor
---@param dy nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.relu_grad(x, dy, options) end

-- Convolutions and matrix products

---@class nn.StepOptions: nn.LayerOptions
---@field stride? nn.PerAxis By default 1, or for pooling the window.
---@field dilation? nn.PerAxis 1, the default, is dense.
---@field pad? nn.Padding An entry of a list is a number or `{ before, after }`.

---@class nn.ConvOptions: nn.StepOptions
---@field bias? nn.Tensor `[K]`.
---@field groups? number
---@field flip? boolean A true convolution, not a cross-correlation.
---@field algorithm? "auto"|"direct"|"winograd"|string Or "winograd2" to "winograd6".

---@class nn.ConvBiasActivationOptions: nn.ConvOptions
---@field z? nn.Operand
---@field alpha1? nn.Operand
---@field alpha2? nn.Operand Where it is 0, `z` is ignored.
---@field activation? nn.Activation|fun(y: nn.Tensor): nn.Tensor

---@class nn.ConvBackwardOptions: nn.ConvOptions
---@field shape nn.Shape Of the result.

---@class nn.DeconvOptions: nn.ConvOptions
---@field output_pad? nn.PerAxis Added after the end of each axis.

---@class nn.DeconvBackwardOptions: nn.DeconvOptions, nn.ConvBackwardOptions

---@class nn.WindowOptions: nn.StepOptions
---@field window nn.PerAxis

---@class nn.Col2ImOptions: nn.WindowOptions
---@field shape nn.Shape Of the result.

---@class nn.ForwardConvOptions: nn.ConvOptions
---@field x_zero_point? nn.Operand Only for bytes.
---@field w_zero_point? nn.Operand Only for bytes. It may be `[K]`.

---@class nn.LinearOptions: nn.LayerOptions
---@field bias? nn.Tensor `[out]`.
---@field x_zero_point? nn.Operand Only for bytes.
---@field w_zero_point? nn.Operand Only for bytes. It may be `[out]`.

---@class nn.MatmulOptions: nn.LayerOptions
---@field a_zero_point? nn.Operand Only for bytes. It may have an element for each row.
---@field b_zero_point? nn.Operand Only for bytes. It may have an element for each column.

---@class nn.DequantizeOptions: nn.LayerOptions
---@field zero_point? nn.Operand 0 by default.
---@field axis? integer Along which the scale changes; 1 by default.
---@field block? integer So many neighbours along the axis share a scale.

---@class nn.QuantizeOptions: nn.DequantizeOptions
---@field dtype? "u8"|"i8" That of the zero point by default, or else `u8`.
---@field bits? integer The result saturates to so many; 8 by default.

---`round(x / scale) + zero_point`, as bytes.
---@param x nn.Tensor
---@param scale nn.Operand
---@param options? nn.QuantizeOptions
---@return nn.Tensor
function nn.quantize(x, scale, options) end

---`(x - zero_point) * scale`.
---@param x nn.Tensor
---@param scale nn.Operand
---@param options? nn.DequantizeOptions
---@return nn.Tensor
function nn.dequantize(x, scale, options) end

---Convolves `x`, `[N, C, *space]`, with `w`, `[K, C / groups, *window]`.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? nn.ForwardConvOptions
---@return nn.Tensor
function nn.conv(x, w, options) end

---`activation(alpha1 * conv(x, w) + alpha2 * z + bias)`.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? nn.ConvBiasActivationOptions
---@return nn.Tensor
function nn.conv_bias_activation(x, w, options) end

---The transpose of `conv`. `w` is `[C, K / groups, *window]`.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? nn.DeconvOptions
---@return nn.Tensor
function nn.deconv(x, w, options) end

---The gradient of `conv` in `x`.
---@param dy nn.Tensor
---@param w nn.Tensor
---@param options nn.ConvBackwardOptions
---@return nn.Tensor
function nn.conv_backward_data(dy, w, options) end

---The gradient of `conv` in `w`.
---@param x nn.Tensor
---@param dy nn.Tensor
---@param options nn.ConvBackwardOptions
---@return nn.Tensor
function nn.conv_backward_filter(x, dy, options) end

---The gradient of `conv` in `bias`.
---@param dy nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.conv_backward_bias(dy, options) end

---The gradient of `deconv` in `x`.
---@param dy nn.Tensor
---@param w nn.Tensor
---@param options nn.DeconvBackwardOptions
---@return nn.Tensor
function nn.deconv_backward_data(dy, w, options) end

---The gradient of `deconv` in `w`.
---@param x nn.Tensor
---@param dy nn.Tensor
---@param options nn.DeconvBackwardOptions
---@return nn.Tensor
function nn.deconv_backward_filter(x, dy, options) end

---The gradient of `deconv` in `bias`.
---@param dy nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.deconv_backward_bias(dy, options) end

---Every window as a column: `[N, C * window elements, positions]`.
---@param x nn.Tensor
---@param options nn.WindowOptions
---@return nn.Tensor
function nn.im2col(x, options) end

---Adds each column back into its window of an image: the adjoint of `im2col`.
---@param x nn.Tensor
---@param options nn.Col2ImOptions
---@return nn.Tensor
function nn.col2im(x, options) end

---The matrix product, with NumPy's rules for vectors and batches.
---@param a nn.Tensor
---@param b nn.Tensor
---@param options? nn.MatmulOptions
---@return nn.Tensor
function nn.matmul(a, b, options) end

---`x` times the transpose of `w`, which is `[out, in]`, plus the bias.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? nn.LinearOptions
---@return nn.Tensor
function nn.linear(x, w, options) end

---A sum of products in Einstein's notation, such as `"bij,bjk->bik"`.
---@param equation string
---@param operands nn.Tensor|nn.Tensor[]
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.einsum(equation, operands, options) end

-- Pooling, softmax and reductions

---@class nn.MaxPoolOptions: nn.WindowOptions
---@field ceil? boolean Keeps a last partial window.

---@class nn.LpPoolOptions: nn.MaxPoolOptions
---@field p? number 2 by default.

---@class nn.AvgPoolOptions: nn.MaxPoolOptions
---@field count_pad? boolean Counts the padding in the divisor.

---@class nn.AvgPoolBackwardOptions: nn.AvgPoolOptions
---@field shape nn.Shape Of the result.

---@class nn.AxesOptions: nn.LayerOptions
---@field axes? nn.Axes

---@class nn.SoftmaxOptions: nn.AxesOptions
---@field algorithm? "accurate"|"fast" The fast one does not subtract the maximum.

---@class nn.ReduceOptions: nn.AxesOptions
---@field keep_dims? boolean Keeps the reduced axes, at size 1.

---The maximum of each window.
---@param x nn.Tensor
---@param options nn.MaxPoolOptions
---@return nn.Tensor
function nn.max_pool(x, options) end

---Where the first maximum of each window lies, counted through the space axes in row-major order.
---@param x nn.Tensor
---@param options nn.MaxPoolOptions
---@return nn.Tensor
function nn.max_pool_index(x, options) end

---The p-norm of each window.
---@param x nn.Tensor
---@param options nn.LpPoolOptions
---@return nn.Tensor
function nn.lp_pool(x, options) end

---The mean of each window.
---@param x nn.Tensor
---@param options nn.AvgPoolOptions
---@return nn.Tensor
function nn.avg_pool(x, options) end

---The gradient of `max_pool`, which goes to each window's first maximum.
---@param x nn.Tensor
---@param dy nn.Tensor
---@param options nn.MaxPoolOptions
---@return nn.Tensor
function nn.max_pool_backward(x, dy, options) end

---The gradient of `avg_pool`.
---@param dy nn.Tensor
---@param options nn.AvgPoolBackwardOptions
---@return nn.Tensor
function nn.avg_pool_backward(dy, options) end

---`exp(x)` over its sum, along the last axis by default.
---@param x nn.Tensor
---@param options? nn.SoftmaxOptions
---@return nn.Tensor
function nn.softmax(x, options) end

---The logarithm of `softmax`.
---@param x nn.Tensor
---@param options? nn.AxesOptions
---@return nn.Tensor
function nn.log_softmax(x, options) end

---The gradient of `softmax`, from its result.
---@param y nn.Tensor
---@param dy nn.Tensor
---@param options? nn.AxesOptions
---@return nn.Tensor
function nn.softmax_backward(y, dy, options) end

---The gradient of `log_softmax`, from its result.
---@param y nn.Tensor
---@param dy nn.Tensor
---@param options? nn.AxesOptions
---@return nn.Tensor
function nn.log_softmax_backward(y, dy, options) end

---`[N]` losses, from `[N, classes]` logits and `[N]` integer labels.
---@param logits nn.Tensor
---@param labels nn.Tensor
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.cross_entropy(logits, labels, options) end

---Reduces, over all axes by default.
---@param x nn.Tensor
---@param op nn.Reduction
---@param options? nn.ReduceOptions
---@return nn.Tensor
function nn.reduce(x, op, options) end

---The `i64` position of the first extreme, counted row-major over the reduced axes.
---@param x nn.Tensor
---@param op "min"|"max"|"amax"
---@param options? nn.ReduceOptions
---@return nn.Tensor
function nn.reduce_index(x, op, options) end

---@class nn.CumsumOptions: nn.LayerOptions
---@field axis? integer The last by default.
---@field exclusive? boolean Leaves each element out of its own sum.
---@field reverse? boolean Sums from the end.

---The running sum along an axis.
---@param x nn.Tensor
---@param options? nn.CumsumOptions
---@return nn.Tensor
function nn.cumsum(x, options) end

---@class nn.TopKOptions: nn.LayerOptions
---@field axis? integer The last by default.
---@field smallest? boolean

---The `k` largest elements along an axis, in order, and where they lie.
---@param x nn.Tensor
---@param k integer
---@param options? nn.TopKOptions
---@return { values: nn.Tensor, indices: nn.Tensor }
function nn.top_k(x, k, options) end

---`nn.reduce(x, "sum")`.
---@param x nn.Tensor
---@param options? nn.ReduceOptions
---@return nn.Tensor
function nn.sum(x, options) end

---`nn.reduce(x, "mean")`.
---@param x nn.Tensor
---@param options? nn.ReduceOptions
---@return nn.Tensor
function nn.mean(x, options) end

-- Normalization and dropout

---@class nn.BatchNormOptions: nn.LayerOptions
---@field epsilon? number 1e-5 by default.
---@field mode? "spatial"|"per_activation" Parameters are `[C]`, or `[C, *space]`.

---@class nn.BatchNormTrainingOptions: nn.BatchNormOptions
---@field running_mean? nn.Tensor
---@field running_var? nn.Tensor
---@field factor? nn.Operand This batch's share of the running statistics, 0.1 by default.

---@class nn.BatchNormTrainingResults
---@field y nn.Tensor
---@field mean nn.Tensor
---@field inv_std nn.Tensor
---@field running_mean nn.Tensor If the option was given.
---@field running_var nn.Tensor If the option was given.

---@class nn.BatchNormBackwardOptions: nn.BatchNormOptions
---@field mean? nn.Tensor Saved by the forward call; otherwise computed again.
---@field inv_std? nn.Tensor

---@class nn.BatchNormBackwardResults
---@field dx nn.Tensor
---@field dscale nn.Tensor
---@field dbias nn.Tensor

---@class nn.LayerNormOptions: nn.AxesOptions
---@field scale? nn.Operand
---@field bias? nn.Operand
---@field epsilon? number 1e-5 by default.

---@class nn.RmsNormOptions: nn.AxesOptions
---@field scale? nn.Operand
---@field epsilon? number 1e-5 by default.

---@class nn.AttentionOptions: nn.LayerOptions
---@field scale? number One over the root of the depth by default.
---@field causal? boolean Whether a query sees no later key. The last query is at the last key.
---@field mask? nn.Tensor True where a query sees a key; or floats, which are added to the scores.
---@field count? nn.Operand How many keys are valid: one integer, or one for each item of the batch.

---@class nn.RotaryOptions: nn.LayerOptions
---@field base? number 10000 by default.
---@field frequencies? nn.Tensor In place of `base`, each pair's angle for one position.
---@field width? integer How many features are turned. All of them by default.
---@field interleaved? boolean Whether neighbours are paired, in place of the two halves.

---@class nn.DropoutOptions: nn.LayerOptions
---@field p? number The share that is dropped, 0.5 by default.

---@class nn.DropoutResults
---@field y nn.Tensor
---@field mask nn.Tensor
---@field state nn.Tensor For the next call.

---Normalizes by given statistics.
---@param x nn.Tensor
---@param scale nn.Tensor
---@param bias nn.Tensor
---@param mean nn.Tensor
---@param var nn.Tensor
---@param options? nn.BatchNormOptions
---@return nn.Tensor
function nn.batch_norm(x, scale, bias, mean, var, options) end

---Normalizes by the batch's own statistics.
---@param x nn.Tensor
---@param scale nn.Tensor
---@param bias nn.Tensor
---@param options? nn.BatchNormTrainingOptions
---@return nn.BatchNormTrainingResults
function nn.batch_norm_training(x, scale, bias, options) end

---The gradients of `batch_norm_training`.
---@param x nn.Tensor
---@param dy nn.Tensor
---@param scale nn.Tensor
---@param options? nn.BatchNormBackwardOptions
---@return nn.BatchNormBackwardResults
function nn.batch_norm_backward(x, dy, scale, options) end

---Normalizes along the last axis by default.
---@param x nn.Tensor
---@param options? nn.LayerNormOptions
---@return nn.Tensor
function nn.layer_norm(x, options) end

---Divides by the root mean square, along the last axis by default.
---@param x nn.Tensor
---@param options? nn.RmsNormOptions
---@return nn.Tensor
function nn.rms_norm(x, options) end

---Scaled dot-product attention. Several heads of `q` may share one of `k` and `v`.
---@param q nn.Tensor `[..., heads, queries, depth]`
---@param k nn.Tensor `[..., heads, keys, depth]`
---@param v nn.Tensor `[..., heads, keys, values]`
---@param options? nn.AttentionOptions
---@return nn.Tensor
function nn.attention(q, k, v, options) end

---A rotary position embedding, which turns pairs of the last axis's elements.
---@param x nn.Tensor
---@param positions nn.Operand These are broadcast to the other axes of `x`.
---@param options? nn.RotaryOptions
---@return nn.Tensor
function nn.rotary(x, positions, options) end

---Zeroes random elements and scales the rest. `state` is the `i64` pair `[seed, offset]`.
---@param x nn.Tensor
---@param state nn.Tensor
---@param options? nn.DropoutOptions
---@return nn.DropoutResults
function nn.dropout(x, state, options) end

---The gradient of `dropout`.
---@param dy nn.Tensor
---@param mask nn.Tensor
---@param options? nn.DropoutOptions
---@return nn.Tensor
function nn.dropout_backward(dy, mask, options) end

-- Recurrent layers

---@class nn.RnnLayer
---@field w? nn.Tensor `[gates * H, in]`. A first layer without it adds `x` to every gate.
---@field r nn.Tensor `[gates * H, H]`.
---@field bw? nn.Tensor `[gates * H]`.
---@field br? nn.Tensor `[gates * H]`.
---@field p? nn.Tensor `[3 * H]`: the peepholes of an LSTM's gates i, f and o.
---@field activations? (nn.Activation|table)[] Each is a name, or a table of a name and its options.

---@class nn.RnnOptions: nn.LayerOptions
---@field cell "relu"|"tanh"|"gru"|"lstm"
---@field reset? "after"|"before" Whether a GRU resets `r h + br` (the default) or `h` itself.
---@field coupled? boolean Makes an LSTM's forget gate 1 minus its input gate.
---@field clip? number Bounds the magnitude of what enters each gate's activation.
---@field bidirectional? boolean Each layer then has two entries, forward and backward.
---@field h0? nn.Tensor `[entries, N, H]`, zero by default.
---@field c0? nn.Tensor Likewise, for an LSTM.
---@field lengths? nn.Tensor `[N]` integers.
---@field dropout? number The `p` between layers.
---@field state? nn.Tensor For that dropout.
---@field algorithm? "auto"|"direct"

---@class nn.RnnResults
---@field y nn.Tensor `[T, N, directions * H]`.
---@field h nn.Tensor
---@field c nn.Tensor Of an LSTM.
---@field state nn.Tensor If the option was given.

---Runs recurrent layers over `x`, `[T, N, I]`.
---@param x nn.Tensor
---@param layers nn.RnnLayer[]
---@param options nn.RnnOptions
---@return nn.RnnResults
function nn.rnn(x, layers, options) end

-- Control flow

---@class nn.ScanResults
---@field states nn.Tensor[] After the last iteration.
---@field outputs nn.Tensor[] Those of every iteration, along a new first axis.

---A loop along the first axis of the sequences. The body gives the new states and any outputs.
---@param states nn.Tensor[]
---@param sequences nn.Tensor[]
---@param body fun(states: nn.Tensor[], items: nn.Tensor[]): nn.Tensor[], nn.Tensor[]?
---@param options? nn.LayerOptions
---@return nn.ScanResults
function nn.scan(states, sequences, body, options) end

---What `yes` gives if the one bool is true, and else what `no` gives. A call computes both.
---@generic T
---@param condition nn.Tensor
---@param yes fun(): T
---@param no fun(): T
---@param options? nn.LayerOptions
---@return T
function nn.cond(condition, yes, no, options) end

-- Shapes and indices

---@class nn.AxisOptions: nn.LayerOptions
---@field axis? integer 0 by default.

---@class nn.SliceOptions: nn.AxisOptions
---@field start? number
---@field stop? number
---@field step? number

---@class nn.SplitOptions: nn.AxisOptions
---@field sizes number[]

---@class nn.PadOptions: nn.LayerOptions
---@field pad (number|number[])[] For each axis, a number or `{ before, after }`.
---@field mode? "constant"|"edge"|"reflect"|"wrap"
---@field value? nn.Operand 0 by default.

---@alias nn.ScatterReduction "none"|"sum"|"prod"|"min"|"max"

---@class nn.ScatterOptions: nn.AxisOptions
---@field reduce? nn.ScatterReduction How values combine with what they land on.

---@class nn.GatherNdOptions: nn.LayerOptions
---@field batch_rank? integer How many first axes `x` and `indices` share.

---@class nn.ScatterNdOptions: nn.GatherNdOptions
---@field reduce? nn.ScatterReduction How values combine with what they land on.

---@class nn.GridSampleOptions: nn.LayerOptions
---@field mode? "linear"|"nearest"|"cubic"
---@field padding? "zeros"|"border"|"reflection"
---@field align_corners? boolean

---@class nn.ResizeOptions: nn.LayerOptions
---@field size nn.PerAxis
---@field mode? "nearest"|"linear"
---@field align_corners? boolean

---The same elements in row-major order. One size may be -1.
---@param x nn.Operand
---@param shape nn.Shape
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.reshape(x, shape, options) end

---Each axis of the result is the axis of `x` that `order` lists for it.
---@param x nn.Tensor
---@param order integer[]
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.transpose(x, order, options) end

---Repeats `x` along new axes and those of size 1.
---@param x nn.Operand
---@param shape nn.Shape
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.broadcast(x, shape, options) end

---Reverses axes, all of them by default.
---@param x nn.Tensor
---@param options? nn.AxesOptions
---@return nn.Tensor
function nn.flip(x, options) end

---Part of one axis, as by a Python slice.
---@param x nn.Tensor
---@param options? nn.SliceOptions
---@return nn.Tensor
function nn.slice(x, options) end

---Joins tensors along an axis.
---@param list nn.Tensor[]
---@param options? nn.AxisOptions
---@return nn.Tensor
function nn.concat(list, options) end

---Cuts an axis into pieces.
---@param x nn.Tensor
---@param options nn.SplitOptions
---@return nn.Tensor[]
function nn.split(x, options) end

---Adds borders, as NumPy does.
---@param x nn.Tensor
---@param options nn.PadOptions
---@return nn.Tensor
function nn.pad(x, options) end

---The slices at `indices`, as by NumPy's `take`.
---@param x nn.Tensor
---@param indices nn.Operand
---@param options? nn.AxisOptions
---@return nn.Tensor
function nn.gather(x, indices, options) end

---`x` with the slices at the vector `indices` replaced. The last duplicate wins.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param values nn.Operand
---@param options? nn.ScatterOptions
---@return nn.Tensor
function nn.scatter(x, indices, values, options) end

---One element for each index, as by PyTorch's `gather`.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param options? nn.AxisOptions
---@return nn.Tensor
function nn.gather_elements(x, indices, options) end

---`x` with the elements replaced that `gather_elements` would read.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param values nn.Operand
---@param options? nn.ScatterOptions
---@return nn.Tensor
function nn.scatter_elements(x, indices, values, options) end

---The slices whose coordinates lie along the last axis of `indices`.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param options? nn.GatherNdOptions
---@return nn.Tensor
function nn.gather_nd(x, indices, options) end

---`x` with the slices replaced that `gather_nd` would read.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param values nn.Operand
---@param options? nn.ScatterNdOptions
---@return nn.Tensor
function nn.scatter_nd(x, indices, values, options) end

---Resamples the axes after the first two, as PyTorch's `interpolate` does.
---@param x nn.Tensor
---@param options nn.ResizeOptions
---@return nn.Tensor
function nn.resize(x, options) end

---Samples `x` at the points of `grid`, as PyTorch's `grid_sample` does.
---@param x nn.Tensor
---@param grid nn.Tensor
---@param options? nn.GridSampleOptions
---@return nn.Tensor
function nn.grid_sample(x, grid, options) end

-- Fourier transforms

---@class nn.FourierOptions: nn.LayerOptions
---@field length? integer Of each transform.
---@field complex? boolean The last axis of `x` holds real and imaginary parts.
---@field onesided? boolean The spectrum has only its first `length // 2 + 1` bins.

---@class nn.DftOptions: nn.FourierOptions
---@field axis? integer The last by default, not counting that of the parts.
---@field inverse? boolean

---@class nn.StftOptions: nn.FourierOptions
---@field stride integer The samples from one frame's start to the next one's.
---@field window? nn.Tensor Multiplies each frame.

---The discrete Fourier transform along an axis. A last axis holds the parts of the result.
---@param x nn.Tensor
---@param options? nn.DftOptions
---@return nn.Tensor
function nn.dft(x, options) end

---The transform of each frame of `[..., samples]`, as `[..., frames, bins, 2]`.
---@param x nn.Tensor
---@param options nn.StftOptions
---@return nn.Tensor
function nn.stft(x, options) end

-- Gradients

---@class nn.GradientOptions: nn.LayerOptions
---@field dx? nn.Operand|nn.Operand[] The incoming gradient of each `y`, ones by default.

---The gradient of the sum of `y` in each of `xs`.
---@param y nn.Tensor|nn.Tensor[]
---@param xs nn.Tensor|nn.Tensor[]
---@param options? nn.GradientOptions
---@return nn.Tensor[]
function nn.gradients(y, xs, options) end

---`x`, with no gradient passing through it.
---@param x nn.Operand
---@param options? nn.LayerOptions
---@return nn.Tensor
function nn.stop_gradient(x, options) end

---`nn.update(w, w - rate * gradient)`.
---@param w nn.Tensor
---@param rate nn.Operand
---@param gradient nn.Tensor
---@param options? nn.LayerOptions
function nn.apply_gradient_descent(w, rate, gradient, options) end
