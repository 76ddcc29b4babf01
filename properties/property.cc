#include "properties/property.h"
