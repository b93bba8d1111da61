#include "format/machine_code.h"

static void code_debug_object(hd_codec *codec, hd_debug_object *debug) {
    hd_code_span(codec, &debug->file);
    debug->addresses =
        hd_code_array(codec, debug->addresses, &debug->address_count, sizeof *debug->addresses);
    for (uint32_t i = 0; i < debug->address_count; i++) {
        hd_code_u32(codec, &debug->addresses[i]);
        hd_code_require(codec, debug->addresses[i] + sizeof(uint64_t) <= debug->file.size);
    }
}

void hd_code_machine_code(hd_codec *codec, hd_machine_code *code) {
    const hd_record record = hd_begin_record(codec);
    hd_code_span(codec, &code->text);
    hd_code_span(codec, &code->table);
    code->fixups = hd_code_array(codec, code->fixups, &code->fixup_count, sizeof *code->fixups);
    for (uint32_t i = 0; i < code->fixup_count; i++) {
        hd_code_u32(codec, &code->fixups[i].offset);
        hd_code_optional_text(codec, &code->fixups[i].import);
        hd_code_require(codec, code->fixups[i].offset + sizeof(uint64_t) <= code->table.size);
    }
    hd_code_u32(codec, &code->entry);
    hd_code_require(codec, code->entry < code->text.size);
    code_debug_object(codec, &code->debug);
    hd_end_record(codec, record);
}
