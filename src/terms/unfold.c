#include "terms/unfold.h"

#include "terms/bag.h"
#include "terms/multiples.h"

spl_term spl_unfold(spl_terms *terms, spl_term term)
{
    spl_node node = *spl_node_of(terms, term);
    if (node.kind == SPL_TERM_THEN)
        return spl_continue(terms, node.then.head, node.then.tail);
    if (node.kind == SPL_TERM_CHOICE)
        return spl_close(terms, term);
    if (node.kind == SPL_TERM_JUMP)
        return spl_rule_of(terms, &node)->body;
    return node.kind == SPL_TERM_BAG ? spl_bag_unfold(terms, term)
                                     : spl_multiples_unfold(terms, term);
}
