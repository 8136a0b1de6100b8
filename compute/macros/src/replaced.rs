//! Finding the outputs that a group's kernel never reads, so that the host need not load them.

use syn::ext::IdentExt;
use syn::{Block, Expr, ExprAssign, Pat, Stmt, UnOp};

use crate::tokens::{any_ident, mentions};

/// Whether the body names this parameter only in a statement `*name = …` that it always reaches.
pub fn is_replaced(parameter: &Pat, body: &Block) -> bool {
    let Pat::Ident(parameter) = parameter else {
        return false;
    };
    let (name, mut uses) = (parameter.ident.unraw(), 0);
    let is_used_twice = any_ident(body, &mut |own, _| {
        uses += usize::from(own.unraw() == name);
        uses > 1
    });
    let replaces_it = |statement: &Stmt| {
        if let Stmt::Expr(Expr::Assign(ExprAssign { attrs, left, .. }), _) = statement
            && let Expr::Unary(target) = &**left
            && let (UnOp::Deref(_), Expr::Path(path)) = (target.op, &*target.expr)
        {
            // An attribute may be a `cfg`.
            attrs.is_empty() && target.attrs.is_empty() && path.path.is_ident(&parameter.ident)
        } else {
            false
        }
    };
    !is_used_twice && !mentions(body, "return") && body.stmts.iter().any(replaces_it)
}
