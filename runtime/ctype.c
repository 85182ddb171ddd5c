// The classes of ASCII characters.
// Provides: isdigit islower isupper isalpha isalnum isxdigit isblank isspace isprint isgraph iscntrl ispunct
// Provides: tolower toupper
#include <ctype.h>

#include "runtime.h"

static bool is_between(int c, int first, int last) { return c >= first && c <= last; }

PUBLIC int isdigit(int c) { return is_between(c, '0', '9'); }
PUBLIC int islower(int c) { return is_between(c, 'a', 'z'); }
PUBLIC int isupper(int c) { return is_between(c, 'A', 'Z'); }
PUBLIC int isalpha(int c) { return islower(c) || isupper(c); }
PUBLIC int isalnum(int c) { return isalpha(c) || isdigit(c); }
PUBLIC int isxdigit(int c) { return isdigit(c) || is_between(tolower(c), 'a', 'f'); }
PUBLIC int isblank(int c) { return c == ' ' || c == '\t'; }
PUBLIC int isspace(int c) { return c == ' ' || is_between(c, '\t', '\r'); }
PUBLIC int isprint(int c) { return is_between(c, ' ', '~'); }
PUBLIC int isgraph(int c) { return is_between(c, '!', '~'); }
PUBLIC int iscntrl(int c) { return is_between(c, 0, 0x1f) || c == 0x7f; }
PUBLIC int ispunct(int c) { return isgraph(c) && !isalnum(c); }
PUBLIC int tolower(int c) { return isupper(c) ? c - 'A' + 'a' : c; }
PUBLIC int toupper(int c) { return islower(c) ? c - 'a' + 'A' : c; }
