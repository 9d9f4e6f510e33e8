cuaudit_stage(model)
cuaudit_optimise(cuaudit_model 2)
cuaudit_compiles_fmt(format.cpp)
