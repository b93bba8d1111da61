#include "format/message.h"

#include "base/io.h"

#include <errno.h>

int hd_message_send(int socket, hd_message_kind kind, hd_span body, int timeout_ms) {
    if (body.size > HD_MAX_MESSAGE_BYTES)
        return EMSGSIZE;
    const hd_message_header header = {HD_MESSAGE_MAGIC, kind, hd_build_id, body.size};
    const int error = hd_socket_send(socket, &header, sizeof header, timeout_ms);
    return error ? error : hd_socket_send(socket, body.data, body.size, timeout_ms);
}

int hd_message_receive(int socket, hd_message_header *header, hd_bytes *body, int timeout_ms) {
    const int error = hd_socket_receive(socket, header, sizeof *header, timeout_ms);
    if (error)
        return error;
    if (header->magic != HD_MESSAGE_MAGIC || header->size > HD_MAX_MESSAGE_BYTES)
        return EPROTO;
    uint8_t *room = hd_bytes_extend(body, header->size);
    return room ? hd_socket_receive(socket, room, header->size, timeout_ms) : ENOMEM;
}
