// One object for each target, since ISPC puts some of its own helpers into every object under the same name.
#include "algebra.ispc"
#include "data.ispc"
#include "images.ispc"
#include "primitives.ispc"
#include "simulation.ispc"
