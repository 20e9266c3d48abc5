-- Patterns find sequences of events. Which delayed shipments took the longest to arrive?
SELECT * FROM eventmine.match('events', $$
    PATTERN SEQ(ship s, delay d, deliver e) WHERE [shipment_id]
    RETURN s.shipment_id, s.warehouse, e.ts - s.ts
$$) AS m (shipment text, warehouse text, took interval)
ORDER BY took DESC, shipment LIMIT 3;

-- They find what did not happen, too: how many orders were not shipped within a day?
SELECT eventmine.count_matches('events', $$
    PATTERN SEQ('order' o, !ship s) WHERE [order_id] WITHIN 1 day
$$) AS late_orders;
