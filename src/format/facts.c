#include "format/facts.h"

#include <string.h>

bool hd_facts_cover(const hd_facts *known, const hd_facts *assumed) {
    if ((assumed->flags & ~known->flags) != 0 || (assumed->unit_strides & ~known->unit_strides) != 0 ||
        (assumed->specialized & ~known->specialized) != 0)
        return false;
    for (uint64_t left = assumed->specialized; left != 0; left &= left - 1)
        if (assumed->values[__builtin_ctzll(left)] != known->values[__builtin_ctzll(left)])
            return false;
    return assumed->group[0] == 0 || memcmp(assumed->group, known->group, sizeof known->group) == 0;
}

void hd_code_facts(hd_codec *codec, hd_facts *facts) {
    hd_code_u32(codec, &facts->flags);
    for (int axis = 0; axis < 3; axis++)
        hd_code_u32(codec, &facts->group[axis]);
    hd_code_u64(codec, &facts->unit_strides);
    hd_code_u64(codec, &facts->specialized);
    for (int i = 0; i < HD_MAX_PARAMETERS; i++)
        if (facts->specialized >> i & 1)
            hd_code_u64(codec, &facts->values[i]);
}
