#include "cc/driver.h"

int main(int count, char** words) { return rewarp::cc::drive({words + 1, words + count}); }
