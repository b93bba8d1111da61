#include "chart.h"

#include "support.h"

#include "base/files.h"
#include "base/io.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDTH = 840, LABELS = 120, TOP = 58, ROW = 19, BAR = 13, MEAN_GAP = 8, BOTTOM = 32, NUMBER = 48 };

/* The background is the page's, so each colour has to show on white and on black. */
#define INK "#768390"
#define FASTER "#2f81f7"
#define SLOWER "#db6d28"

static double row_top(size_t row, size_t row_count) {
    return TOP + ROW * (double)row + (row + 1 == row_count ? MEAN_GAP : 0);
}

static void draw_text(hd_bytes *svg, double x, double y, const char *anchor, bool is_bold, const char *text) {
    hd_bytes_print(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s>", x, y, anchor,
                   is_bold ? " font-weight=\"bold\"" : "");
    for (; *text; text++)
        hd_bytes_print(svg, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
    hd_bytes_print(svg, "</text>\n");
}

/* The doublings that a panel's longest bar covers, to the left (-1) or the right (1) of its axis. */
static double reach(const bench_panel *panel, size_t row_count, int side) {
    double doublings = 0;
    for (size_t row = 0; row < row_count; row++)
        doublings = fmax(doublings, side * log2(panel->speedups[row]));
    return doublings;
}

static void draw_panel(hd_bytes *svg, const bench_panel *panel, size_t row_count, double axis, double scale) {
    for (size_t row = 0; row < row_count; row++) {
        const double speedup = panel->speedups[row], length = scale * log2(speedup);
        const double top = row_top(row, row_count);
        char number[32];
        snprintf(number, sizeof number, "%.*f\u00d7", speedup < 1.995 ? 2 : speedup < 9.95 ? 1 : 0, speedup);
        hd_bytes_print(svg, "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%d\" fill=\"%s\"/>\n",
                       axis + fmin(length, 0), top, fabs(length), BAR, length < 0 ? SLOWER : FASTER);
        draw_text(svg, axis + fmax(length, 0) + 5, top + BAR - 2, "start", row + 1 == row_count, number);
    }
    hd_bytes_print(svg, "<path d=\"M%.1f %dV%.1f\" stroke=\"" INK "\"/>\n", axis, TOP - 4,
                   row_top(row_count - 1, row_count) + BAR + 4);
}

void bench_write_chart(const char *path, const char *caption, const char *const *labels, size_t row_count,
                       const bench_panel *panels, size_t panel_count) {
    enum { GAP = 24, LEAST_DOUBLINGS = 3 }; /* which leave room for a panel's heading */
    const double height = row_top(row_count - 1, row_count) + BAR + BOTTOM;
    hd_bytes svg = {0};
    hd_bytes_print(
        &svg,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%.0f\" viewBox=\"0 0 %d %.0f\" "
        "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"13\" fill=\"" INK "\">\n",
        WIDTH, height, WIDTH, height);
    draw_text(&svg, LABELS, 18, "start", true,
              "Heddle's speed over each peer (right of the line is faster; log scale)");
    draw_text(&svg, LABELS, height - 6, "start", false, caption);
    for (size_t row = 0; row < row_count; row++)
        draw_text(&svg, LABELS - 12, row_top(row, row_count) + BAR - 2, "end", row + 1 == row_count,
                  labels[row]);

    /* All panels have one scale, and each is as wide as its bars. */
    double doublings = 0, left = LABELS;
    for (size_t i = 0; i < panel_count; i++)
        doublings +=
            fmax(LEAST_DOUBLINGS, reach(&panels[i], row_count, -1) + reach(&panels[i], row_count, 1));
    const double scale = (WIDTH - LABELS + GAP - (double)panel_count * (NUMBER + GAP)) / doublings;
    for (size_t i = 0; i < panel_count; i++) {
        const double behind = reach(&panels[i], row_count, -1), ahead = reach(&panels[i], row_count, 1);
        draw_text(&svg, left, TOP - 14, "start", true, panels[i].rival);
        draw_panel(&svg, &panels[i], row_count, left + scale * behind, scale);
        left += scale * fmax(LEAST_DOUBLINGS, behind + ahead) + NUMBER + GAP;
    }
    hd_bytes_print(&svg, "</svg>\n");
    if (svg.failed)
        bench_fail("out of memory");
    const int error = hd_replace_file(path, (hd_span){svg.data, svg.size});
    if (error)
        bench_fail("%s: %s", path, strerror(error));
    hd_bytes_free(&svg);
}
