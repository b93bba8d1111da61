/* Sends and receives the messages of request.h. Both return 0 or an errno value, as base/io.h does. */
#ifndef HD_FORMAT_MESSAGE_H
#define HD_FORMAT_MESSAGE_H

#include "format/request.h"

int hd_message_send(int socket, hd_message_kind kind, hd_span body, int timeout_ms);

/* Appends the body to `body`. EPROTO if the peer does not speak this protocol. The caller checks
 * `header->build_id` before it reads the body. */
int hd_message_receive(int socket, hd_message_header *header, hd_bytes *body, int timeout_ms);

#endif
