#pragma once
typedef REAL real;
