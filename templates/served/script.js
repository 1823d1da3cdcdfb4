{% include "scripts/tables.js" %}
{% include "scripts/slider.js" %}
{% include "scripts/served.js" %}
{% include "scripts/review.js" %}
