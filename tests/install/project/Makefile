HEDDLE := $(shell pkg-config --variable=heddle heddle)

shared: main.c scale.hdb.h
	$(CC) $< -o $@ $(shell pkg-config --cflags --libs heddle)

static: main.c scale.hdb.h
	$(CC) $< -o $@ -Wl,-Bstatic $(shell pkg-config --static --cflags --libs heddle) -Wl,-Bdynamic

sort-shared: sort.c
	$(CC) $< -o $@ $(shell pkg-config --cflags --libs heddle-algorithms)

sort-static: sort.c
	$(CC) $< -o $@ -Wl,-Bstatic $(shell pkg-config --static --cflags --libs heddle-algorithms) -Wl,-Bdynamic

scale.hdb.h: scale.c
	$(HEDDLE) compile $< --emit header -o $@ --depfile $@.d --arch x86-64-v2 -I include -D OFFSET=1

-include scale.hdb.h.d
