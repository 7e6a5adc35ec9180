"""The settings that a command was given, and the recipes of its variants."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from lexcli.errors import UsageError
from lexcli.training.config import Recipe, Values


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Settings that may apply to only some of a command's variants.

    Attributes:
        values: The value of every setting.
        inherited_names: Settings from `--config` that are ignored if they apply to no variant.
    """

    recipe_class: type[Recipe]
    values: Values
    inherited_names: Collection[str] = ()

    def create_recipes(self, variants: Sequence[Values]) -> list[Recipe]:
        """Return a recipe for each variant, with the settings that do not apply to it reset.

        Args:
            variants: Values that override `values`.

        Raises:
            UsageError: A value is invalid, or differs from its default and applies to no variant.
        """
        settings = self.recipe_class.get_settings()
        error_messages: dict[str, str] = {}
        applied_names: set[str] = set()
        reset_values = []
        for variant in variants:
            values = {**self.values, **variant}
            inapplicable = self.recipe_class.find_inapplicable(values)
            applied_names |= values.keys() - inapplicable.keys()
            for name, error_message in inapplicable.items():
                if values[name] != settings[name].default:
                    error_messages.setdefault(name, error_message)
                    values[name] = settings[name].default
            reset_values.append(values)
        for name, error_message in error_messages.items():
            if name in applied_names:
                continue
            if name not in self.inherited_names or any(name in variant for variant in variants):
                raise UsageError(error_message)
            logging.getLogger("lexcli").info("%s: its value in --config is ignored", error_message)
        return [self.recipe_class(**values) for values in reset_values]
