#include "engine/report/html.hpp"
