#pragma once

#define EINVAL 22
#define EDOM 33
#define ERANGE 34
#define EILSEQ 84

extern int errno;
#define errno errno
