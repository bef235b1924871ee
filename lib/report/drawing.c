#include "report/drawing.h"

#include "support/text.h"

#include <string.h>

enum { WIDEST = 48, TALLEST = 64 };

// Nodes lie at odd rows and columns, with their links between them and around the edge.
typedef struct {
  const tl_machine *machine;
  int across, down; // dimensions; `down` is -1 if there is only one
  int width, height;
  bool wraps;
  char cells[2 * TALLEST + 1][2 * WIDEST + 2];
} plane;

// Whether the node is in the plane. A plane of chips takes a chip's every node.
static bool locate(const plane *p, int node, int *column, int *row) {
  const tl_machine *machine = p->machine;
  const int *position = machine->nodes[node].position;
  for (int d = p->across; d < machine->dimension_count; d++)
    if (d != p->across && d != p->down && position[d])
      return false;
  *column = 2 * position[p->across] + 1;
  *row = 2 * (p->down < 0 ? 0 : position[p->down]) + 1;
  return true;
}

static void mark_node(plane *p, int node, char mark) {
  int column, row;
  if (!locate(p, node, &column, &row))
    return;
  char *cell = &p->cells[row][column];
  *cell = mark == 'B' && (*cell == 'c' || *cell == '*') ? '*' : mark;
}

// `marks` are those of a link that goes back, one that goes on, and both.
static void mark_way(char *cell, const char *marks, bool goes_on) {
  *cell = *cell == ' ' || *cell == marks[goes_on] ? marks[goes_on] : marks[2];
}

// Links that skip nodes are not drawn.
static void mark_link(plane *p, const tl_link *link) {
  int x, y, to_x, to_y;
  if (!locate(p, link->from_node, &x, &y) || !locate(p, link->to_node, &to_x, &to_y))
    return;
  int distance = to_x - x + to_y - y, longest = 2 * ((to_x != x ? p->width : p->height) - 1);
  int step = distance == 2 || distance == -2               ? distance / 2
             : distance == longest || distance == -longest ? (distance < 0 ? 1 : -1)
                                                           : 0;
  p->wraps |= step * distance < 0;
  if (step && to_x != x) {
    mark_way(&p->cells[y][x + step], "<>-", step > 0);
    mark_way(&p->cells[y][to_x - step], "<>-", step > 0);
  } else if (step && to_y != y) {
    mark_way(&p->cells[y + step][x], "^v|", step > 0);
    mark_way(&p->cells[to_y - step][x], "^v|", step > 0);
  }
}

static void print_cells(const plane *p, tl_text *text) {
  for (int row = 0; row <= 2 * p->height; row++) {
    int length = 2 * p->width + 1;
    while (length > 0 && p->cells[row][length - 1] == ' ')
      length--;
    if (length)
      tl_text_print(text, "  %.*s\n", length, p->cells[row]);
  }
}

// Of the dimensions from `first` up to `end`.
static void draw_plane(const tl_machine *machine, int first, int end, tl_text *text) {
  const tl_dimension *dimensions = machine->dimensions;
  bool of_chips = dimensions[first].spans_chips;
  plane *p = TL_NEW(text->arena, plane);
  *p = (plane){machine, first, end > first + 1 ? first + 1 : -1, dimensions[first].extent};
  p->height = p->down < 0 ? 1 : dimensions[p->down].extent;
  if (p->width > WIDEST || p->height > TALLEST)
    return;
  memset(p->cells, ' ', sizeof p->cells);
  for (int node = 0; node < machine->node_count; node++)
    mark_node(p, node, of_chips ? 'o' : '.');
  for (int core = 0; !of_chips && core < machine->core_count; core++)
    mark_node(p, machine->core_nodes[core], 'c');
  for (int bank = 0; !of_chips && bank < machine->offchip.bank_count; bank++)
    mark_node(p, machine->offchip.bank_nodes[bank], 'B');
  for (int i = 0; i < machine->link_count; i++)
    mark_link(p, &machine->links[i]);
  tl_text_print(text, "\n  %s; %s across",
                of_chips                                 ? "o chip"
                : memchr(p->cells, '*', sizeof p->cells) ? "c core, B bank, * both, . neither"
                                                         : "c core, B bank, . neither",
                dimensions[first].name);
  if (p->down >= 0)
    tl_text_print(text, ", %s down", dimensions[p->down].name);
  if (end > first + 2)
    tl_text_print(text, ", in the first of %d layers", dimensions[first + 2].extent);
  tl_text_print(text, "%s\n", p->wraps ? "; links at the edge wrap round" : "");
  print_cells(p, text);
}

const char *tl_draw_machine(tl_arena *arena, const tl_machine *machine) {
  tl_text text = {arena};
  int within_chip = 0;
  while (within_chip < machine->dimension_count && !machine->dimensions[within_chip].spans_chips)
    within_chip++;
  if (within_chip)
    draw_plane(machine, 0, within_chip, &text);
  if (within_chip < machine->dimension_count)
    draw_plane(machine, within_chip, machine->dimension_count, &text);
  return tl_text_string(&text);
}
