import type { LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";

export interface ButtonProps extends ComponentProps<"button"> {
  look?: "plain" | "primary" | "quiet" | "danger";
  icon?: LucideIcon;
  small?: boolean;
}

export function Button({ look = "plain", icon: Icon, small, className = "", children, ...rest }: ButtonProps) {
  return (
    <button type="button" className={`button ${look} ${small ? "small" : ""} ${className}`} {...rest}>
      {Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, className = "", ...rest }: ButtonProps & { icon: LucideIcon; label: string }) {
  return <Button look="quiet" className={`icon-only ${className}`} aria-label={label} title={label} {...rest} />;
}
