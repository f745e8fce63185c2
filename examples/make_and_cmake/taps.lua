-- The filter, of an odd length. Change it, and the next build makes the library again.
---@type number[]
return { 0.25, 0.5, 0.25 }
