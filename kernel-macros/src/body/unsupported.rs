//! What no kernel may contain, wherever in a function it stands.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Item, Path, ReturnType, Safety, Signature, Type};

pub(super) fn find(signature: &Signature, block: &Block) -> Vec<Error> {
    let mut finder = Finder { errors: Vec::new(), allocates: false };
    if let Safety::Unsafe(token) = &signature.safety {
        finder.refuse(token, "kernels cannot be `unsafe`");
    }
    if let Some(token) = &signature.asyncness {
        finder.refuse(token, "kernels cannot be `async`");
    }
    if let ReturnType::Type(_, ty) = &signature.output
        && let Type::ImplTrait(_) = **ty
    {
        finder.refuse(
            ty,
            "a device function cannot return `impl Trait`; name the type, or take a closure",
        );
    }
    finder.visit_signature_mut(&mut signature.clone());
    finder.visit_block_mut(&mut block.clone());
    finder.errors
}

struct Finder {
    errors: Vec<Error>,
    /// One report of allocation is enough for a function.
    allocates: bool,
}

impl Finder {
    fn refuse(&mut self, tokens: &dyn ToTokens, why: &str) {
        self.errors.push(Error::new_spanned(tokens, why));
    }
}

impl VisitMut for Finder {
    fn visit_item_mut(&mut self, item: &mut Item) {
        if let Item::Use(import) = item {
            self.visit_use_tree_mut(&mut import.tree);
        }
    }

    // Patterns find variants by name.
    fn visit_use_path_mut(&mut self, path: &mut syn::UsePath) {
        let renamed = |tree: &syn::UseTree| matches!(tree, syn::UseTree::Rename(_));
        let renames = match &*path.tree {
            syn::UseTree::Group(group) => group.items.iter().any(renamed),
            tree => renamed(tree),
        };
        if renames && crate::names::is_capitalised(&path.ident) {
            self.refuse(
                &path.tree,
                "kernels cannot rename a variant; use the name that it was declared with",
            );
        }
        visit_mut::visit_use_path_mut(self, path);
    }

    // The macro sees the code before `#[cfg]` removes any, so the tree would keep it all.
    fn visit_attribute_mut(&mut self, attribute: &mut Attribute) {
        if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
            self.refuse(attribute, "`#[cfg]` cannot stand inside a device function; use `if cfg!(..)`, or put it on the function");
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::TraitObject(_) => {
                self.refuse(ty, "kernels cannot use `dyn`; use a generic parameter or an enum")
            }
            Type::Ptr(_) => {
                self.refuse(ty, "kernels cannot use raw pointers; use a reference or an index")
            }
            Type::FnPtr(_) => {
                self.refuse(ty, "kernels cannot use function pointers; take `impl Fn` instead")
            }
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }

    fn visit_path_mut(&mut self, path: &mut Path) {
        let is_vec = path.segments.iter().any(|segment| segment.ident == "Vec");
        if is_vec && !std::mem::replace(&mut self.allocates, true) {
            self.refuse(path, super::macros::NO_ALLOCATION);
        }
        visit_mut::visit_path_mut(self, path);
    }
}
